/* One reader for each kind of setting. Beside each is the type of the field that it fills. */
#pragma once

#include "mbplan/project/settings.h"

/* The same input, for one part of the value. */
static inline MbSettingInput mb_setting_part(const MbSettingInput *input, MbValue part,
                                             const char *name)
{
    return (MbSettingInput){part, name, input->zone, input->context};
}

MbSettingReader mb_read_flag;           /* bool */
MbSettingReader mb_read_count;          /* int */
MbSettingReader mb_read_positive_count; /* int */
MbSettingReader mb_read_text;           /* char * */
MbSettingReader mb_read_word;           /* char *, in lower case */
MbSettingReader mb_read_identifier;     /* char *, unquoted */
MbSettingReader mb_read_identifiers;    /* GStrv */
MbSettingReader mb_read_tags;           /* GStrv */
MbSettingReader mb_read_command;        /* GStrv */
MbSettingReader mb_read_zone;           /* const MbZone * */
MbSettingReader mb_read_weekday;        /* GDateWeekday */
MbSettingReader mb_read_batch_size;     /* MbPeriod */
MbSettingReader mb_read_period;         /* MbPeriod */
MbSettingReader mb_read_time;           /* MbTime */
MbSettingReader mb_read_timeout;        /* int64_t */
MbSettingReader mb_read_time_type;      /* MbTimeType */
MbSettingReader mb_read_refresh;        /* MbRefresh */
MbSettingReader mb_read_schema_change;  /* MbSchemaChange */
MbSettingReader mb_read_on_shrink;      /* MbOnShrink */
MbSettingReader mb_read_reconcile;      /* bool */
MbSettingReader mb_read_verify_window;  /* MbModel */
MbSettingReader mb_read_partitioning;   /* MbModel */
MbSettingReader mb_read_following;      /* MbStorage */
MbSettingReader mb_read_days;           /* int64_t, in milliseconds */
MbSettingReader mb_read_hours;          /* The same. */
MbSettingReader mb_read_hooks;          /* GPtrArray * of MbParsedSql */
MbSettingReader mb_read_margins;        /* GArray * of MbMention */
MbSettingReader mb_read_mentions;       /* GArray * of MbMention */
MbSettingReader mb_read_share;          /* double */
MbSettingReader mb_read_calendar;       /* MbWorkdays */
MbSettingReader mb_read_audits;         /* GArray * of MbAudit */
MbSettingReader mb_read_conditions;     /* GArray * of MbCondition */
