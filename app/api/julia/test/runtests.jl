using Orrery
using Test

@testset "whole runs" begin
    costs = [4 1 3; 2 0 5]
    r = Orrery.run(model="assignment", setup=(; costs))
    @test only(r["total"]) == 3
    @test vec(r["assignment"]) == [1, 0]
    path = joinpath(mktempdir(), "r\u00e9sultat \"1\".h5")
    Orrery.save(r, path)
    @test Dict(Orrery.load(path))["assignment"] == r["assignment"]
    @test only(step!(Orrery.start(model="assignment"), 2f0 * costs)["total"]) == 6

    u = reshape(1:24, 2, 3, 4) ./ 7
    r = Orrery.run(model="custom-kernel", parameters=Dict("a" => 1 / 3), setup=(array=[(name="u", data=u)], formula=(u="a*u + i0",)))
    @test r["u"][end, :, :, :] ≈ u ./ 3 .+ (0:1) rtol = 1e-15

    wave = cis.(2π .* (0:63) ./ 64)
    r = Orrery.run(model="gross-pitaevskii", setup=(points=[64], lengths=[2π], initial=wave, duration=1, saves=1, store=["field"]))
    @test r["field"][2, 1, 1, :] ≈ wave .* cis(-0.5) rtol = 1e-12
end

@testset "steps" begin
    plane = (motion=(type="constant-velocity", noise_density=0.1), sensor=(type="position", std=[1, 1]),
        initial=(mean=zeros(4), std=fill(10, 4)))
    z = Union{Float64,Missing}[sin(3k + j) for k in 1:10, j in 1:2]
    z[4, 2] = missing
    times = cumsum(1:10)
    whole = Orrery.run(model="filter", setup=(; plane..., measurements=z, times))
    s = Orrery.start(model="filter", setup=plane)
    for k in 1:10
        @test step!(s, z[k, :]; time=times[k])["state"] ≈ whole["state"][1, k, :] rtol = 1e-12
        GC.gc(false)
    end
    @test Orrery.unit(s, "time") == "s"
    @test_throws "measurements" step!(s, [1, 2, 3]; time=99)
    set!(s, "setup.sensor.std", [1e-6, 1e-6])
    @test step!(s, [5, 6]; time=99)["state"][[1, 3]] ≈ [5, 6] atol = 1e-6
end

@testset "errors" begin
    @test_throws Orrery.OrreryError Orrery.run(model="assignmnet")
    @test_throws "setup.costs" Orrery.run(model="assignment", setup=(costs=sin,))
    @test_throws Orrery.OrreryError Orrery.load("absent.h5")
end
