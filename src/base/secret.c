#include "mbplan/base/secret.h"

#include <glib.h>
#include <pthread.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* Longest first, so that a secret that contains another is blanked whole. */
static GSList *secrets;

static int longest_first(const void *a, const void *b)
{
    return (strlen(a) < strlen(b)) - (strlen(a) > strlen(b));
}

void mb_secret_register(const char *secret)
{
    if (secret == NULL || secret[0] == '\0') {
        return;
    }
    pthread_mutex_lock(&mutex);
    if (g_slist_find_custom(secrets, secret, (GCompareFunc)strcmp) == NULL) {
        secrets = g_slist_insert_sorted(secrets, g_strdup(secret), longest_first);
    }
    pthread_mutex_unlock(&mutex);
}

char *mb_secret_redact(const char *text)
{
    if (text == NULL) {
        return NULL;
    }
    GString *redacted = g_string_new(text);
    pthread_mutex_lock(&mutex);
    for (const GSList *secret = secrets; secret != NULL; secret = secret->next) {
        g_string_replace(redacted, secret->data, "*****", 0);
    }
    pthread_mutex_unlock(&mutex);
    return g_string_free(redacted, FALSE);
}

bool mb_secret_is_in(const char *text)
{
    pthread_mutex_lock(&mutex);
    const GSList *secret = secrets;
    while (secret != NULL && strstr(text, secret->data) == NULL) {
        secret = secret->next;
    }
    pthread_mutex_unlock(&mutex);
    return secret != NULL;
}
