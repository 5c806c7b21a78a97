/* What every Check program shares. A program defines mb_test_cases(); main.c runs them. */
#pragma once

#include <check.h>
#include <glib.h>
#include <string.h>

void mb_test_cases(TCase *cases);

/* The path of `name` in a folder that is new for each test and removed after it. */
char *mb_scratch_path(const char *name);

/* Writes a file there, with the folders that lead to it. It is private, as a .pgpass must be. */
void mb_scratch_write(const char *name, const char *text);

void mb_scratch_create(void);
void mb_scratch_remove(void);

#define assert_ok(error) ck_assert_msg((error) == NULL, "%s", (error) ? (error)->message : "")

#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr((text), (part)) != NULL, "\"%s\" lacks \"%s\"", (text), (part))
