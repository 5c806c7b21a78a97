#include "mbplan/report/blocks.h"

#include "mbplan/base/text.h"
#include "mbplan/report/gaps.h"
#include "mbplan/report/picture.h"

enum {
    MOST_INCIDENTS = 5,  /* So that they fit one screen. */
    LEAST_IN_PICTURE = 4 /* Models with gaps. */
};

static void clear_block(void *element)
{
    MbBlock *block = element;
    g_free(block->label);
    g_free(block->text);
}

GArray *mb_blocks_new(void)
{
    return mb_array_new(sizeof(MbBlock), clear_block);
}

void mb_blocks_add(GArray *blocks, MbBlockKind kind, MbTone tone, const char *label,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    MbBlock block = {kind, tone, label != NULL ? mb_text_one_line(label) : NULL,
                     mb_text_one_line(text)};
    g_array_append_val(blocks, block);
}

guint mb_blocks_fold_end(const GArray *blocks, guint fold)
{
    while (g_array_index(blocks, MbBlock, fold).kind != MB_BLOCK_FOLD_END) {
        fold++;
    }
    return fold;
}

static void add_incident(GArray *blocks, const MbOverview *overview, const MbIncident *incident)
{
    g_auto(MbIncidentWords) words = mb_incident_words(overview, incident);
    mb_blocks_add(blocks, MB_BLOCK_INCIDENT, MB_TONE_BAD, words.title, "%s%s", words.size,
                  incident->is_new ? " (new)" : "");
    mb_blocks_add(blocks, MB_BLOCK_REMARK, MB_TONE_PLAIN, NULL, "First cause: %s", words.cause);
    if (words.lead != NULL) {
        mb_blocks_add(blocks, MB_BLOCK_REMARK, MB_TONE_WARY, NULL, "%s:", words.lead);
    }
    mb_blocks_add(blocks, MB_BLOCK_COMMAND, MB_TONE_COMMAND, NULL, "%s", words.command);
}

static void add_incidents(GArray *blocks, const MbOverview *overview)
{
    const GArray *incidents = overview->incidents->list;
    int64_t batches_left = 0;
    mb_blocks_add(blocks, MB_BLOCK_HEADING, MB_TONE_STRONG, NULL, "%s",
                  mb_count(incidents->len, "incident", "incidents").text);
    for (guint i = 0; i < incidents->len; i++) {
        const MbIncident *incident = &g_array_index(incidents, MbIncident, i);
        if (i < MOST_INCIDENTS || overview->invocation->details) {
            add_incident(blocks, overview, incident);
        } else {
            batches_left += incident->batches;
        }
    }
    if (batches_left > 0) {
        mb_blocks_add(blocks, MB_BLOCK_SENTENCE, MB_TONE_PLAIN, NULL,
                      "And %s more, of %s; --details lists them.",
                      mb_number(incidents->len - MOST_INCIDENTS).text,
                      mb_count(batches_left, "batch", "batches").text);
    }
}

static void add_picture(GArray *blocks, const MbOverview *overview)
{
    g_autofree char *caption = NULL;
    g_auto(GStrv) lines = mb_picture_lines(overview, &caption);
    mb_blocks_add(blocks, MB_BLOCK_HEADING, MB_TONE_STRONG, NULL, "%s", caption);
    for (GStrv line = lines; *line != NULL; line++) {
        mb_blocks_add(blocks, MB_BLOCK_PICTURE, MB_TONE_PLAIN, NULL, "%s", *line);
    }
}

bool mb_blocks_add_overview(GArray *blocks, const MbOverview *overview, const char *repair_all)
{
    if (!mb_overview_is_needed(overview)) {
        return false;
    }
    add_incidents(blocks, overview);
    if (repair_all != NULL && mb_overview_needs_repair_all(overview)) {
        mb_blocks_add(blocks, MB_BLOCK_SENTENCE, MB_TONE_PLAIN, NULL,
                      "To repair %s, parents first:", mb_gaps_them_all(overview->gaps));
        mb_blocks_add(blocks, MB_BLOCK_COMMAND, MB_TONE_COMMAND, NULL, "%s", repair_all);
    }
    if (mb_gaps_tally(overview->gaps).models >= LEAST_IN_PICTURE) {
        add_picture(blocks, overview);
    }
    return true;
}
