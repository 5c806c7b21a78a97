<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/mbplan/sql">
    <file>schema.sql</file>
    <file>chunk_end.sql</file>
    <file>columns_merge.sql</file>
    <file>columns_remember.sql</file>
    <file>entries_overlapping.sql</file>
    <file>entry_amend.sql</file>
    <file>entry_complete.sql</file>
    <file>entry_insert.sql</file>
    <file>highest_rank.sql</file>
    <file>notice_merge.sql</file>
    <file>settle.sql</file>
    <file>unsettle.sql</file>
  </gresource>
</gresources>
