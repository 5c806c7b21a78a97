/* The report in the form that each kind of channel takes. */
#pragma once

#include "mbplan/project/settings/channel.h"
#include "mbplan/report/nightly.h"

/* The JSON of a message within Slack's limits. */
char *mb_notify_slack_message(const MbNightly *nightly);

/* Headers and body, in ASCII with CRLF. */
char *mb_notify_mail_message(const MbNightly *nightly, const MbChannel *channel);
