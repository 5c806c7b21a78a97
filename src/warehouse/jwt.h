/* Signing in with an RSA key. Failures are MB_ERROR_INPUT, and never quote the key. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <openssl/evp.h>

/* `text` is PEM, or DER in base64. `passphrase` may be NULL. Release it with EVP_PKEY_free(). */
EVP_PKEY *mb_signing_key_read(const char *text, const char *passphrase, GError **error);

/* The SHA-256 of the public key as DER, in base64. */
char *mb_signing_key_fingerprint(EVP_PKEY *key);

/* An RS256 token for `claims`, which it dates to be good for some `seconds` from now. The token is
 * registered as a secret. */
char *mb_jwt_sign(EVP_PKEY *key, json_t *claims, int seconds, GError **error);
