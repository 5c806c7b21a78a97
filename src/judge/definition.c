#include "mbplan/judge/definition.h"

#include "mbplan/base/definition.h"

bool mb_span_is_outdated(const MbModel *model, const MbSpan *span)
{
    return mb_state_is_done(span->state) && span->definition != NULL &&
           g_strcmp0(span->definition, model->definition) != 0;
}

bool mb_definition_is_of_other_table(const MbModel *model, const char *definition)
{
    return definition != NULL && model->definition != NULL &&
           !mb_definition_has_same(definition, model->definition, MB_DEFINITION_TABLE);
}

/* After a change of `alias` or `schema` the successes are all of another table, which is still
 * there. So the new one has not vanished: it has yet to be made. */
bool mb_table_was_built(const MbModel *model, const MbCoverage *coverage)
{
    bool has_moved = false;
    mb_foreach (const MbSpan, span, coverage->spans) {
        if (span->definition != NULL && !mb_definition_is_of_other_table(model, span->definition)) {
            return true;
        }
        has_moved |= span->definition != NULL;
    }
    return coverage->has_success && !has_moved;
}
