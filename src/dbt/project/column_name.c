/* dbt takes any SQL where it asks for a column, and mbplan only a name. */
#include "stages.h"

#include <string.h>

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$"

bool mb_dbt_is_column(const char *text)
{
    if (text == NULL || text[0] == '\0') {
        return false;
    }
    if (text[0] == '"' || text[0] == '`') {
        return strlen(text) > 2 && strchr(text + 1, text[0]) == text + strlen(text) - 1;
    }
    for (; *text != '\0'; text++) {
        if ((guchar)*text < 0x80 && strchr(PLAIN_CHARACTERS, *text) == NULL) {
            return false;
        }
    }
    return true;
}

bool mb_dbt_are_columns(MbValue value)
{
    for (size_t i = 0; i < mb_value_count(value); i++) {
        if (!mb_dbt_is_column(json_string_value(mb_value_nth(value, i).json))) {
            return false;
        }
    }
    return true;
}
