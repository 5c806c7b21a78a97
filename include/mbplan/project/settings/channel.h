/* Where the report is sent: the `notify` section of mbplan.yml. */
#pragma once

#include "mbplan/base/http.h"
#include "mbplan/project/project.h"

typedef enum {
    MB_CHANNEL_SLACK,
    MB_CHANNEL_WEBHOOK,
    MB_CHANNEL_EMAIL,
} MbChannelType;

typedef enum {
    MB_WHEN_GAPS,
    MB_WHEN_ALWAYS,
    MB_WHEN_CHANGED,
} MbWhen;

typedef struct {
    MbChannelType type;
    MbWhen when;
    char *name; /* For messages, since the URL is a secret: "slack (mbplan.yml:12)". */
    char *url;
    int timeout;   /* For each try, in seconds. */
    char *ca_file; /* Absolute; or NULL. */

    GPtrArray *headers; /* A webhook's, as "Name: value". NULL-terminated, like `recipients`. */

    char *sender; /* Addresses are bare, and safe in a header. */
    char *sender_name;
    GPtrArray *recipients;
    char *user, *password; /* Or NULL. */
    MbMailTls tls;
} MbChannel;

/* The MbChannel, with env_var() filled in and secrets registered. This is apart from loading so
 * that only the command that sends needs those variables. Having no channel is an error. */
GPtrArray *mb_project_channels(const MbProject *project, GError **error);
