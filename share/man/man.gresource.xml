<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/mbplan/man">
    <file>mbplan.1.in</file>
  </gresource>
</gresources>
