/* Words in the notes of entries that decide something. Ledgers, exports and shared stores hold
 * them, so they are part of the format and never change. */
#pragma once

/* The note of an attempt that failed only in that nobody saw it end. */
#define MB_NOTE_DIED "its process died before the batch finished"

/* The note of a span that has drifted starts so, if a repair has left it that way. */
#define MB_NOTE_AFTER_REPAIR "after its repair, "

/* The note of a span that has drifted or differs has this, if its extra rows would outlast dbt. */
#define MB_NOTE_SURPLUS "; dbt's merge takes no row out"

/* The note of a classic model's span has this, if the span cannot be replaced by itself. */
#define MB_NOTE_TIED "; a row has moved to or from a time that no repair covers"

/* The note of a failed span ends so, if an audit saw its rows only after they were published. */
#define MB_NOTE_PUBLISHED "the rows are in the table"

/* The note of a span that waits for a parent starts so. */
#define MB_NOTE_FOR_PARENT "it reads "
