// The life of a request: who may make it, how its body is read, and what answers it. Only its thread may call.
//
// Once a step has left a reply in the exchange, the later ones do nothing.
#pragma once

#include "frontends/server/exchange.h"

void exchange_start(Exchange *x); // with the headers
void exchange_add(Exchange *x, Text bytes);
void exchange_finish(Exchange *x); // it always leaves a reply
void exchange_free(Exchange *x);
