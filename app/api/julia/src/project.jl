# Converts Julia values to a project.

const Table = Union{NamedTuple,AbstractDict,Base.Pairs}
const Arrays = Dict{String,RowMajor}
const Data = AbstractArray{<:Union{Number,Missing,Dates.TimeType}}

# Lists of up to this many items are written into the project's text, where people can read them.
const MAX_INLINE_ITEMS = 32

"""A string in JSON and TOML alike."""
function quoted(text::Union{AbstractString,Symbol})::String
    escaped(character) = "\\u" * string(codepoint(character[1]); base=16, pad=4)
    return '"' * replace(String(text), r"[\x00-\x1f\x7f\"\\]" => escaped) * '"'
end

scalar_text(value::Union{AbstractString,Symbol})::String = quoted(value)
scalar_text(value::Integer)::String = string(value)
scalar_text(value::Real)::String = lowercase(string(Float64(value)))
scalar_text(value::Complex)::String = quoted("$(scalar_text(real(value))) + $(scalar_text(imag(value)))*i")
scalar_text(::Missing)::String = "nan"

members(table::Table)::Vector = [(string(name), value) for (name, value) in pairs(table) if value !== nothing]

options_json(options::Table)::String =
    '{' * join(("$(quoted(name)): $(scalar_text(value))" for (name, value) in members(options)), ", ") * '}'

"""The value as TOML. Arrays are left empty there, and `arrays` collects them by key."""
function toml!(arrays::Arrays, key::String, value)::String
    if value isa Table
        texts = ("$(quoted(name)) = $(toml!(arrays, "$key.$name", item))" for (name, item) in members(value))
        return "{ " * join(texts, ", ") * " }"
    elseif value isa Data && !(value isa AbstractVector{<:Real} && length(value) <= MAX_INLINE_ITEMS)
        arrays[key] = RowMajor(value)
        return "[]"
    elseif value isa Union{AbstractVector,Tuple}
        return '[' * join((toml!(arrays, "$key.$(k - 1)", item) for (k, item) in enumerate(value)), ", ") * ']'
    elseif applicable(scalar_text, value)
        return scalar_text(value)
    end
    cause = "$key: this is of type $(typeof(value))\n  Give numbers, strings, vectors, named tuples or arrays of numbers."
    throw(OrreryError(BAD_INPUT, cause))
end

function set_keys!(project::Handle, prefix::String, table::Table)::Handle
    for (name, value) in members(table)
        arrays = Arrays()
        text = toml!(arrays, prefix * name, value)
        @call orrery_project_set(project::Ptr{Cvoid}, (prefix * name)::Cstring, text::Cstring)
        for (key, array) in arrays
            GC.@preserve array @call orrery_project_bind(project::Ptr{Cvoid}, key::Cstring, CArray(array)::Ref{CArray})
        end
    end
    return project
end

project_from_text(text::String)::Handle =
    owned(made -> @call(orrery_project_from_text(text::Cstring, C_NULL::Cstring, made::Out)), :orrery_project_free)

function make_project(path::Union{AbstractString,Nothing}, model, tables::NamedTuple, changes::Table)::Handle
    if isnothing(path) == isnothing(model)
        throw(OrreryError(BAD_INPUT, "either a project's path or a model is needed, but not both\n  Give exactly one."))
    end
    project = if isnothing(path)
        # A parameter can be set only once the text defines it.
        project_from_text("format = 1\nmodel = $(quoted(model))\nparameters = $(toml!(Arrays(), "parameters", tables.parameters))\n")
    else
        owned(made -> @call(orrery_project_from_file(path::Cstring, made::Out)), :orrery_project_free)
    end
    foreach(((name, table),) -> set_keys!(project, "$name.", table), pairs(tables))
    return set_keys!(project, "", changes)
end
