sources += files('mail.c', 'notify.c', 'slack.c')
