/* JSON lines to import. The project has `orders` in UTC and `clicks` in Tokyo. */
#pragma once

#include "fixture.h"

/* Lines are written with ` for ", which this puts right. */
char *json(const char *text);

#define DAY_0 "{`model`:`orders`,`start`:`1970-01-01`,`end`:`1970-01-02`,"
#define BUILT DAY_0 "`as_of`:`1970-01-05`,`status`:`success`"
#define OWN BUILT ",`mbplan`:`entry`,"

FILE *file_of(const char *text);
bool try_import(MbLedger *ledger, FILE *in, MbImport *import, GError **error);
MbImport import_text(MbLedger *ledger, const char *text);
void assert_exports(MbLedger *ledger, const char *expected);
