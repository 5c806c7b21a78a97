/* Signing in with an RSA key. Failures are MB_ERROR_INPUT, and never quote the key. */
#pragma once

#include <glib.h>
#include <jansson.h>

typedef struct MbSigningKey MbSigningKey;

/* `text` is PEM, or DER in base64. `passphrase` may be NULL. */
MbSigningKey *mb_signing_key_read(const char *text, const char *passphrase, GError **error);
void mb_signing_key_free(MbSigningKey *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbSigningKey, mb_signing_key_free)

/* The SHA-256 of the public key as DER, in base64. */
char *mb_signing_key_fingerprint(const MbSigningKey *key);

/* An RS256 token for `claims`, which it dates to be good for some `seconds` from now. The token is
 * registered as a secret. */
char *mb_jwt_sign(const MbSigningKey *key, json_t *claims, int seconds, GError **error);
