<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/mbplan/dbt">
    <file>dbt_mbplan.py</file>
  </gresource>
</gresources>
