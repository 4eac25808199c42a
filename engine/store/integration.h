// An integration's subtype: the word before INTEGRATION. One that was made without it is for notifications.
#pragma once

#include "store/catalog.h"

typedef enum { INTEGRATION_NOTIFICATION, INTEGRATION_STORAGE, INTEGRATION_CATALOG, INTEGRATION_API } IntegrationSubtype;

static inline IntegrationSubtype integration_subtype(const Catalog *catalog, const Object *integration) {
    static const char *const names[] = {"NOTIFICATION", "STORAGE", "CATALOG", "API", NULL};
    return (IntegrationSubtype)name_number(names, property_get(catalog, integration->id, SUBTYPE));
}
