/* The files under models/: SQL for the models, and dbt's property files in YAML. */
#pragma once

#include "mbplan/project/front_end.h"

/* Adds a node for each model file, each source, and each model that only mbplan.yml names. */
bool mb_standalone_read_nodes(MbProject *project, GError **error);

/* Adds a property file's sources to the graph, and its models' settings to their nodes. */
bool mb_properties_read(MbProject *project, const char *file, GError **error);
