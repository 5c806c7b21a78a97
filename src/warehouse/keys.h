/* Reading a target's connection keys. Returned strings last as long as the connection. */
#pragma once

#include "driver.h"

/* The value of `name`, or else of `synonym`, which may be NULL. */
const json_t *mb_key_value(const MbConn *conn, const char *name, const char *synonym);

/* The same as text, even if it was written as a number; NULL if it is absent or empty. */
const char *mb_key_text(MbConn *conn, const char *name, const char *synonym);

/* Any value, such as a setting that is passed on: text as it is, and the rest as JSON. */
const char *mb_key_spell(MbConn *conn, const json_t *value);

/* A token without the white space around it, registered as a secret. */
const char *mb_key_token(MbConn *conn, const char *written);

/* The file that `written` names, from the project's folder or, after "~/", from the home folder. */
const char *mb_key_path(MbConn *conn, const char *written);
