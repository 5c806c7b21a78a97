/* Choosing the reader for a project's target. Nothing here connects yet. */
#pragma once

#include "mbplan/project/project.h"
#include "mbplan/verify/reader/driver.h"

/* Through the driver or through dbt, as the project's `connect` says. Unless `read_only`, it is the
 * driver, and the caller may also write through its warehouse. The error says what to add. */
MbReader *mb_project_reader(const MbProject *project, bool read_only, GCancellable *stop,
                            GError **error);

/* Whether it is a file of dbt's that dbt has yet to create. */
bool mb_project_lacks_database(const MbProject *project);

/* Fails if it is plain by now that the reader cannot reach the warehouse. */
bool mb_reader_connect(MbReader *reader, GError **error);
