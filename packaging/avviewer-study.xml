<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-avviewer-study">
    <comment>AV Viewer study</comment>
    <glob pattern="*.avstudy"/>
  </mime-type>
</mime-info>
