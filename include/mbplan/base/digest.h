/* Numbers made of hashes. They are stored, so they are the same on every machine. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The first 8 bytes of the digest, little-endian. `hash` takes no more input afterwards. */
static inline uint64_t mb_digest_number(GChecksum *hash)
{
    uint64_t digest[8];
    gsize length = sizeof digest;
    g_checksum_get_digest(hash, (guint8 *)digest, &length);
    return GUINT64_FROM_LE(digest[0]);
}
