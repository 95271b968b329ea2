<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.orrery.Orrery</id>
  <name>Orrery</name>
  <summary>Configure, run and watch simulations on CPUs and GPUs</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Edit a project's parameters, press Run, and watch fields and curves as they are computed. The same file runs
      without a display, as a sweep or a fit, on a laptop or on a Slurm cluster.
    </p>
    <p>
      Its models are Gross-Pitaevskii fluids, optical pulses, matrix and contrast profiles, distances of step functions,
      and target tracking. Each runs on CPU threads, CUDA and Vulkan.
    </p>
  </description>
  <launchable type="desktop-id">org.orrery.Orrery.desktop</launchable>
  <provides>
    <binary>orrery</binary>
    <mediatype>application/x-orrery-project</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
