// What answers each route. A handler leaves its reply in the exchange, and returns false if that is a refusal.
// Only the request's thread may call.
#pragma once

#include "frontends/server/exchange.h"
#include "frontends/server/query.h"

typedef bool Handler(Exchange *x);

// login.c
Handler handle_login, handle_renewal, handle_logout, handle_nothing;
void reply_parameters(Exchange *x, const Settings *settings, bool all); // a member

// driver.c
Handler handle_query, handle_result, handle_chunk, handle_status, handle_abort_request, handle_abort_query;

// sql_api.c
Handler handle_statement, handle_statement_result, handle_statement_cancel;

// These reply with `status` if they refuse. A name or a password may be NULL. The user 0 is the owner, or nobody.
bool require_password(Exchange *x, Credentials given, int status, Login *login);
bool require_admitted(Exchange *x, int64_t user, int status); // by the network policies
