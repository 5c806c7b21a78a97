#include "mbplan/plan/report.h"

static int new_first(const void *a, const void *b)
{
    return ((const MbIncident *)b)->is_new - ((const MbIncident *)a)->is_new;
}

void mb_report_find_incidents(MbReport *report)
{
    report->incidents = mb_incidents_find(report->survey, report->gaps);
    mb_foreach (MbIncident, incident, report->incidents->list) {
        for (guint i = 0; i < incident->gap_count; i++) {
            incident->is_new |= mb_report_age(report, incident->gaps[i])->is_new;
        }
    }
    g_array_sort(report->incidents->list, new_first);
}

guint mb_report_count_new(const MbReport *report)
{
    guint count = 0;
    for (guint i = 0; i < report->ages->len; i++) {
        count += mb_report_age(report, i)->is_new;
    }
    return count;
}

bool mb_report_tried_verify(const MbReport *report)
{
    return report->verified != NULL || report->verify_error != NULL || report->diffs != NULL ||
           report->diff_error != NULL;
}

bool mb_report_verify_failed(const MbReport *report)
{
    for (guint i = 0; report->verified != NULL && i < report->verified->len; i++) {
        if (g_array_index(report->verified, MbInspection, i).error != NULL) {
            return true;
        }
    }
    for (guint i = 0; report->diffs != NULL && i < report->diffs->len; i++) {
        if (g_array_index(report->diffs, MbModelDiff, i).error != NULL) {
            return true;
        }
    }
    return report->verify_error != NULL || report->diff_error != NULL;
}

bool mb_report_is_fine(const MbReport *report)
{
    return report->gaps->gaps->len == 0 && !mb_report_verify_failed(report);
}
