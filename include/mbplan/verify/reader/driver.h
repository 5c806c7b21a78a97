/* Reaching a project's warehouse through one of mbplan's drivers. Nothing here connects yet. */
#pragma once

#include "mbplan/project/project.h"
#include "mbplan/verify/reader/reader.h"

/* The reader that asks through a driver. It takes `warehouse` over. */
MbReader *mb_driver_reader_new(MbWarehouse *warehouse, const MbDialect *dialect);

/* One for the project's target; an error that says what to add if it has none. Unless `read_only`,
 * the caller may also write through its warehouse. */
MbReader *mb_project_driver_reader(const MbProject *project, bool read_only, GCancellable *stop,
                                   GError **error);

/* Its MbReader.send. */
bool mb_send_through_driver(MbReader *reader, const MbQuestion **fatal);
