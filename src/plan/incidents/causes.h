/* The first step towards incidents: each gap is traced upstream to where it began. */
#pragma once

#include "mbplan/plan/gaps/gaps.h"

/* Something that went wrong in one model, and that no gap in a parent explains. */
typedef struct {
    MbWindow window;
    MbState kind;      /* As MbIncident.cause. */
    const MbGap *gap;  /* Its first. */
    const char *input; /* The table that the gap's detail blames, or NULL. */
} MbCause;

/* The MbCause of the gaps, in the order of their first gaps. `cause_of` gets an index into those
 * for each gap. */
GArray *mb_causes_find(const MbGaps *gaps, guint *cause_of);
