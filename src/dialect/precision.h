/* Whether a column keeps all of what is put into it, as far as the names of types tell. */
#pragma once

#include <stdbool.h>

/* Both types are times, or both are numbers. */
bool mb_type_rounds(const char *column_type, const char *value_type);
