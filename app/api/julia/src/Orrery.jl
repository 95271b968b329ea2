"""
Runs Orrery's projects whole (`Orrery.run`) or step by step (`Orrery.start`, `step!`, `set!`).

The library is `ENV["ORRERY_LIBRARY"]`, or else the `liborrery` that the system finds.
"""
module Orrery

using Dates: Dates
using Libdl: Libdl

export step!, set!

include("library.jl")
include("project.jl")
include("results.jl")
include("runs.jl")

end
