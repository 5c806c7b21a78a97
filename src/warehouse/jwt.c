#include "jwt.h"

#include "mbplan/base/error.h"
#include "mbplan/base/secret.h"

#include <openssl/decoder.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/x509.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OSSL_DECODER_CTX, OSSL_DECODER_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

EVP_PKEY *mb_signing_key_read(const char *text, const char *passphrase, GError **error)
{
    size_t length = strlen(text);
    g_autofree guchar *der =
        strstr(text, "-----BEGIN") == NULL ? g_base64_decode(text, &length) : NULL;
    const guchar *bytes = der != NULL ? der : (const guchar *)text;
    EVP_PKEY *key = NULL;
    g_autoptr(OSSL_DECODER_CTX) decoder =
        OSSL_DECODER_CTX_new_for_pkey(&key, NULL, NULL, "RSA", EVP_PKEY_KEYPAIR, NULL, NULL);
    const char *secret = passphrase != NULL ? passphrase : "";
    if (decoder == NULL ||
        OSSL_DECODER_CTX_set_passphrase(decoder, (const guchar *)secret, strlen(secret)) != 1 ||
        OSSL_DECODER_from_data(decoder, &bytes, &length) != 1) {
        ERR_clear_error();
        mb_fail(error, MB_ERROR_INPUT,
                "the private key cannot be read: it must be an RSA key, as PEM or as DER in "
                "base64, with its passphrase if it is encrypted");
        return NULL;
    }
    return key;
}

char *mb_signing_key_fingerprint(EVP_PKEY *key)
{
    guchar *der = NULL;
    int length = i2d_PUBKEY(key, &der);
    guchar digest[SHA256_DIGEST_LENGTH];
    SHA256(der, (size_t)MAX(length, 0), digest);
    OPENSSL_free(der);
    return g_base64_encode(digest, sizeof digest);
}

static void append_base64url(GString *out, const void *bytes, size_t length)
{
    g_autofree char *text = g_base64_encode(bytes, length);
    g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
    g_string_append_len(out, text, (gssize)strcspn(text, "="));
}

char *mb_jwt_sign(EVP_PKEY *key, json_t *claims, int seconds, GError **error)
{
    static const char header[] = "{\"alg\":\"RS256\",\"typ\":\"JWT\"}";
    json_int_t now = g_get_real_time() / G_USEC_PER_SEC;
    json_object_set_new(claims, "iat", json_integer(now));
    json_object_set_new(claims, "exp", json_integer(now + seconds));
    g_autofree char *payload = json_dumps(claims, JSON_COMPACT);
    g_autoptr(GString) token = g_string_new(NULL);
    append_base64url(token, header, strlen(header));
    g_string_append_c(token, '.');
    append_base64url(token, payload, strlen(payload));

    size_t length = (size_t)EVP_PKEY_get_size(key);
    g_autofree guchar *signature = g_malloc(length);
    g_autoptr(EVP_MD_CTX) signer = EVP_MD_CTX_new();
    if (EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, key) != 1 ||
        EVP_DigestSign(signer, signature, &length, (const guchar *)token->str, token->len) != 1) {
        ERR_clear_error();
        mb_fail(error, MB_ERROR_INPUT, "the private key cannot sign with RS256");
        return NULL;
    }
    g_string_append_c(token, '.');
    append_base64url(token, signature, length);
    mb_secret_register(token->str);
    return g_string_free(g_steal_pointer(&token), FALSE);
}
