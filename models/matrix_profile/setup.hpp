#pragma once

#include "models/series/outputs.hpp"

namespace orrery::matrix_profile {

constexpr std::size_t band_width = 256;

/// The validated `[setup]` of a project.
struct Setup {
    explicit Setup(const Setting& keys);

    [[nodiscard]] bool is_self_join() const { return !reference; }
    [[nodiscard]] const series::Series& searched() const { return reference ? *reference : series; }

    /// Band b holds the diagonals j − i from `diagonal_of(b)` on.
    [[nodiscard]] std::ptrdiff_t diagonal_of(std::size_t band) const;
    [[nodiscard]] std::size_t band_count() const;
    [[nodiscard]] std::size_t bands_to_do() const;
    [[nodiscard]] bool is_partial() const { return bands_to_do() < band_count(); }

    /// The number of window pairs to compute.
    [[nodiscard]] double pairs_to_do() const;

    series::Series series;
    std::optional<series::Series> reference;
    std::size_t window, exclusion, separation;
    bool flats_match;
    double fraction, motif_radius;
    std::size_t motifs, motif_matches, discords;

    /// In a stream: the leading windows of the series whose pairs have been computed before.
    std::size_t joined_windows = 0;
};

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink);

Remarks examine(const Setup& setup, Precision precision);
std::vector<Dataset> datasets_of(const Setup& setup, Precision precision);

/// The problem of a series that comes step by step.
std::unique_ptr<Problem> make_stream(const Setting& keys);

/// The name of the live picture: the profile estimated from the correlations so far.
constexpr const char* live_profile = "profile";

}  // namespace orrery::matrix_profile
