#include "registry.h"

/* Each is in a file of its own, beside this one. */
extern const MbFactKind mb_kind_first_build, mb_kind_columns, mb_kind_notice, mb_kind_memo,
    mb_kind_checked, mb_kind_compared, mb_kind_job, mb_kind_test, mb_kind_parsed, mb_kind_watch,
    mb_kind_refusal;

const MbFactKind *const mb_fact_kinds[] = {
    &mb_kind_first_build, &mb_kind_columns,  &mb_kind_notice,  &mb_kind_memo,
    &mb_kind_checked,     &mb_kind_compared, &mb_kind_job,     &mb_kind_test,
    &mb_kind_parsed,      &mb_kind_watch,    &mb_kind_refusal, NULL};
