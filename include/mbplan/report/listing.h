/* Rows of cells, printed in aligned columns. */
#pragma once

#include "mbplan/report/page.h"

typedef struct MbListing MbListing;

/* `alignment` has one letter for each column: 'l' for left, 'r' for right. */
MbListing *mb_listing_new(const char *alignment);
void mb_listing_free(MbListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbListing, mb_listing_free)

/* Each fills the next cell; NULL leaves it empty. A row ends when all its columns are filled. */
void mb_listing_put(MbListing *listing, MbTone tone, const char *text);
void mb_listing_add(MbListing *listing, MbTone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A column that is empty in every row takes no room. */
void mb_listing_print(const MbListing *listing, const MbPage *page, int indent);
