# Whole runs and steps.

"""
    run([path]; model, setup, parameters, study, set, options...)

Runs a project file or a model. `options` are keys of `[compute]`, `output`, `resume`, `force` and `max_time`.
"""
function run(path::Union{AbstractString,Nothing}=nothing; model=nothing, setup::Table=(;), parameters::Table=(;),
    study::Table=(;), set::Table=(;), options...)::Result
    project = make_project(path, model, (; parameters, setup, study), set)
    handle = owned(:orrery_result_free) do made
        status = @attempt orrery_run(project::Ptr{Cvoid}, options_json(options)::Cstring, C_NULL::Ptr{Cvoid},
            C_NULL::Ptr{Cvoid}, C_NULL::Ptr{Cvoid}, made::Out)
        status == INTERRUPTED && made[] != C_NULL ? @warn("the run was stopped before its end") : check(status)
    end
    result = Result(handle)
    warn_of(notes(result))
    return result
end

"""A project that keeps its state between steps. It is indexed for the results of the latest step."""
mutable struct Stepper <: Datasets
    const stepper::Handle
    const result::Handle
    warned::Set{String}
end

function warn_of_new_notes(stepper::Stepper)::Stepper
    latest = notes(stepper)
    warn_of(filter(!in(stepper.warned), latest))
    stepper.warned = Set(latest)
    return stepper
end

"""Prepares a project to be taken step by step. It has the arguments of `run`, without the data of the steps."""
function start(path::Union{AbstractString,Nothing}=nothing; model=nothing, setup::Table=(;), parameters::Table=(;),
    set::Table=(;), options...)::Stepper
    project = make_project(path, model, (; parameters, setup), set)
    stepper = owned(:orrery_stepper_free) do made
        @call orrery_start(project::Ptr{Cvoid}, options_json(options)::Cstring, C_NULL::Ptr{Cvoid}, made::Out)
    end
    result = Out()
    @call orrery_stepper_result(stepper::Ptr{Cvoid}, result::Out)
    return warn_of_new_notes(Stepper(stepper, Handle(result[], stepper), Set{String}()))
end

"""
    step!(stepper[, first]; arguments...)

Takes one step, and returns the stepper. The arguments are numbers and arrays, and `inputs` is a named tuple of them.
"""
function step!(stepper::Stepper, first=nothing; inputs::Table=(;), arguments...)::Stepper
    named = [members(arguments); [("inputs.$name", value) for (name, value) in members(inputs)]]
    arrays = Tuple{Union{String,Nothing},RowMajor}[(name, RowMajor(value)) for (name, value) in named]
    isnothing(first) || push!(arrays, (nothing, RowMajor(first)))
    GC.@preserve arrays begin
        given = CArgument[CArgument(isnothing(name) ? C_NULL : pointer(name), CArray(array), C_NULL) for (name, array) in arrays]
        @call orrery_step(stepper.stepper::Ptr{Cvoid}, given::Ptr{CArgument}, length(given)::Csize_t, C_NULL::Ptr{Cvoid},
            C_NULL::Ptr{Cvoid})
    end
    return warn_of_new_notes(stepper)
end

"""Changes a key of `setup` or `parameters`, by its dotted path, from the next step on."""
function set!(stepper::Stepper, key::AbstractString, value)::Stepper
    changes = set_keys!(project_from_text(""), "", Dict(key => value))
    @call orrery_stepper_apply(stepper.stepper::Ptr{Cvoid}, changes::Ptr{Cvoid})
    return warn_of_new_notes(stepper)
end
