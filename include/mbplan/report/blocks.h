/* Prose as a list of blocks in reading order, which text, markdown and Slack each show in their own
 * way. */
#pragma once

#include "mbplan/report/incidents.h"
#include "mbplan/report/page.h"

typedef enum {
    MB_BLOCK_TITLE,
    MB_BLOCK_HEADING,
    MB_BLOCK_INCIDENT, /* `label` is its title. */
    MB_BLOCK_REMARK,   /* A sentence about the incident before it. */
    MB_BLOCK_PICTURE,  /* One line of it. */
    MB_BLOCK_GAP,      /* `label` is its kind and age. */
    MB_BLOCK_ITEM,     /* `label` is a model's name. */
    MB_BLOCK_SENTENCE,
    MB_BLOCK_COMMAND,

    /* What lies between these two is long, and may be folded away. The first says what it is. */
    MB_BLOCK_FOLD,
    MB_BLOCK_FOLD_END,
} MbBlockKind;

/* Its strings are plain text on one line, which each format must escape. */
typedef struct {
    MbBlockKind kind;
    MbTone tone;
    char *label; /* Or NULL. */
    char *text;
} MbBlock;

enum {
    MB_MOST_UNFOLDED = 10 /* Models, or items of a list. */
};

GArray *mb_blocks_new(void);

void mb_blocks_add(GArray *blocks, MbBlockKind kind, MbTone tone, const char *label,
                   const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Adds the incidents and the picture if they are needed, and returns whether they were.
 * `repair_all` may be NULL. */
bool mb_blocks_add_overview(GArray *blocks, const MbOverview *overview, const char *repair_all);

/* The index of the block that ends the fold which starts at `fold`. */
guint mb_blocks_fold_end(const GArray *blocks, guint fold);

void mb_blocks_print_text(const MbPage *page, const GArray *blocks);
void mb_blocks_print_markdown(const MbPage *page, const GArray *blocks);
