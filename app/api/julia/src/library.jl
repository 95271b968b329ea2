# The C API's types and errors.

const library = Ref{Ptr{Cvoid}}(C_NULL)

function __init__()::Nothing
    library[] = Libdl.dlopen(get(ENV, "ORRERY_LIBRARY", "liborrery"))
    return nothing
end

"""`status` is the command line's: 1 for a failed run, 2 for bad input, 3 for a backend that is unavailable."""
struct OrreryError <: Exception
    status::Int
    message::String
end

Base.showerror(io::IO, error::OrreryError) = print(io, error.message)

const BAD_INPUT = 2
const INTERRUPTED = 130

"""Calls a function of orrery.h, with its arguments typed as for `@ccall`, and returns its status."""
macro attempt(call::Expr)
    pointer = :(Libdl.dlsym(library[], $(QuoteNode(call.args[1]))))
    types = Expr(:tuple, (argument.args[2] for argument in call.args[2:end])...)
    return esc(:(ccall($pointer, Cint, $types, $((argument.args[1] for argument in call.args[2:end])...))))
end

function check(status::Integer)::Nothing
    status == 0 && return nothing
    throw(OrreryError(status, unsafe_string(ccall(Libdl.dlsym(library[], :orrery_last_error), Cstring, ()))))
end

"""The same, but throws the error."""
macro call(call::Expr)
    return esc(:(check(@attempt $call)))
end

mutable struct Handle
    pointer::Ptr{Cvoid}
    owner::Union{Handle,Nothing}
end

Base.cconvert(::Type{Ptr{Cvoid}}, handle::Handle) = handle
Base.unsafe_convert(::Type{Ptr{Cvoid}}, handle::Handle) = handle.pointer

const Out = Ref{Ptr{Cvoid}}

"""The handle that `make` writes to its argument, which the function `free` of the library will free."""
function owned(make::Function, free::Symbol)::Handle
    made, release = Out(C_NULL), Libdl.dlsym(library[], free)
    try
        make(made)
    catch
        ccall(release, Cvoid, (Ptr{Cvoid},), made[])
        rethrow()
    end
    return finalizer(handle -> ccall(release, Cvoid, (Ptr{Cvoid},), handle.pointer), Handle(made[], nothing))
end

const ELEMENT_TYPES = (Float32, Float64, ComplexF32, ComplexF64, Int64)

struct CArray
    data::Ptr{Cvoid}
    type::Cint
    rank::Csize_t
    shape::Ptr{Csize_t}
    item_bytes::Csize_t
    unit::Cstring
end

struct CArgument
    name::Cstring
    array::CArray
    tensor::Ptr{Cvoid}
end

"""Values in C order, so that `x[i, j]` is the same element here and in Orrery."""
struct RowMajor
    values::Array
    shape::Vector{Csize_t}
end

reversed_axes(values::AbstractArray)::Array = ndims(values) < 2 ? collect(values) : permutedims(values, ndims(values):-1:1)

number_of(value::Number)::Number = value isa Complex ? ComplexF64(value) : Float64(value)
number_of(::Missing)::Float64 = NaN
number_of(time::Dates.TimeType)::Float64 = Dates.datetime2unix(Dates.DateTime(time))

RowMajor(value::Union{Number,Missing,Dates.TimeType}) = RowMajor(fill(number_of(value)), Csize_t[])

function RowMajor(values::AbstractArray)
    element = nonmissingtype(eltype(values)) <: Complex ? ComplexF64 : Float64
    numbers = eltype(values) in ELEMENT_TYPES ? values : map!(number_of, similar(values, element), values)
    return RowMajor(reversed_axes(numbers), collect(Csize_t, size(values)))
end

"""Valid while `array` is preserved."""
function CArray(array::RowMajor)
    type = findfirst(==(eltype(array.values)), ELEMENT_TYPES) - 1
    return CArray(pointer(array.values), type, length(array.shape), pointer(array.shape), 0, C_NULL)
end
