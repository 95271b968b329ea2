<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-orrery-project">
    <comment>Orrery project</comment>
    <sub-class-of type="text/plain"/>
    <icon name="orrery"/>
    <glob pattern="*.orrery"/>
  </mime-type>
</mime-info>
