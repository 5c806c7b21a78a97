/* dbt's manifest.json, reduced to a digest of what mbplan needs. Nothing here opens a file.
 *
 * The digest is JSON, so that it can be cached. Whatever is unset is left out, and whoever reads
 * it must expect any type anywhere, since values are copied as they were found.
 *
 *   project, adapter
 *   naming_macros  true if the project has macros of its own for naming schemas or databases
 *   locations      each distinct {database, schema, custom_schema} that models are built in
 *   nodes          {id, key, name, relation, parents (indexes into `nodes`), config, meta, version,
 *                  latest, disabled}; a microbatch model adds {file, selector, checksum, language,
 *                  code} */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* Raise it whenever the digest's members or their meaning changes. */
#define MB_DIGEST_FORMAT 3

/* Errors call the text `shown_as`, and name `dbt parse`. */
json_t *mb_manifest_parse(const char *bytes, size_t length, const char *shown_as, GError **error);
json_t *mb_manifest_digest(const json_t *manifest, const char *shown_as, GError **error);

/* As much of a manifest's string as suits a message, in whole characters. */
char *mb_manifest_excerpt(const char *text);

/* Whether the config of a node, in a manifest or a digest, is that of a microbatch model. */
bool mb_manifest_is_microbatch(const json_t *node);
