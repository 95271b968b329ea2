# Reads results.

"""Datasets by name. `result[name]` is a copy. Indices in results count from 0."""
abstract type Datasets <: AbstractDict{String,Any} end

struct Result <: Datasets
    result::Handle
end

function texts(list::Symbol, source::Datasets)::Vector{String}
    first, count = Ref{Ptr{Cstring}}(), Ref{Csize_t}()
    check(ccall(Libdl.dlsym(library[], list), Cint, (Ptr{Cvoid}, Ref{Ptr{Cstring}}, Ref{Csize_t}), source.result, first, count))
    return GC.@preserve source [unsafe_string(unsafe_load(first[], k)) for k in 1:count[]]
end

"""The run's log. Warnings begin with `warning:`."""
notes(source::Datasets)::Vector{String} = texts(:orrery_result_notes, source)

function warn_of(notes::Vector{String})::Nothing
    foreach(note -> startswith(note, "warning: ") && @warn(chopprefix(note, "warning: ")), notes)
end

function borrow(source::Datasets, name::Union{AbstractString,Symbol})::CArray
    array = Ref{CArray}()
    @call orrery_result_array(source.result::Ptr{Cvoid}, String(name)::Cstring, array::Ref{CArray})
    return array[]
end

unit(source::Datasets, name::Union{AbstractString,Symbol})::String = GC.@preserve source unsafe_string(borrow(source, name).unit)

function Base.getindex(source::Datasets, name::Union{AbstractString,Symbol})
    GC.@preserve source begin
        array = borrow(source, name)
        extents = Tuple(Int(unsafe_load(array.shape, k)) for k in Int(array.rank):-1:1)
        values = if array.type < length(ELEMENT_TYPES)
            unsafe_wrap(Array, Ptr{ELEMENT_TYPES[array.type+1]}(array.data), extents)
        else
            text(k) = String(rstrip(unsafe_string(Ptr{UInt8}(array.data) + k * array.item_bytes, array.item_bytes), '\0'))
            reshape(String[text(k) for k in 0:prod(extents)-1], extents)
        end
        return isempty(extents) ? values[] : reversed_axes(values)
    end
end

Base.keys(source::Datasets) = texts(:orrery_result_names, source)
Base.length(source::Datasets) = length(keys(source))
Base.haskey(source::Datasets, name) = string(name) in keys(source)
Base.get(source::Datasets, name, default) = haskey(source, name) ? source[name] : default

function Base.iterate(source::Datasets, left::Vector{String}=keys(source))
    return isempty(left) ? nothing : (Pair{String,Any}(left[1], source[left[1]]), left[2:end])
end

load(path::AbstractString)::Result = Result(owned(made -> @call(orrery_result_open(path::Cstring, made::Out)), :orrery_result_free))

function save(result::Result, path::AbstractString; force::Bool=false)::Nothing
    @call orrery_result_save(result.result::Ptr{Cvoid}, path::Cstring, options_json((; force))::Cstring)
end
