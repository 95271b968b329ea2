#pragma once

#include "models/estimation/system.hpp"

/// Reads the keys of motion and sensor models into graphs. All functions throw InputError.
namespace orrery::estimation {

/// Throws if the key is absent. `reason` says why it is needed.
const Setting& require_key(const Setting& key, const std::string& reason);
const Setting& require_key(Setting&& key, const std::string& reason) = delete;

/// Returns whichever of the two keys is given. Exactly one must be.
const Setting& one_of(const Setting& keys, const char* first, const char* second);

/// A value that has a unit must be convertible to `units`, unless that is empty.
Real read_formula(const Setting& key, const Scope& names, const std::string& units = "");

/// Reads one value per component. With `broadcasts`, a single value applies to all.
Reals read_list(const Setting& key, const std::vector<Heading>& components, const Scope& names,
                bool broadcasts = false);

/// The rows of a matrix as it is given.
std::size_t rows_of(const Setting& key);

/// The entries of a matrix that is given as data.
std::span<const double> read_matrix_data(const Setting& key, std::size_t rows, std::size_t columns);

RealMatrix read_matrix(const Setting& key, std::size_t rows, std::size_t columns, const Scope& names);

/// As in x1, x2, …. `key` gives the count.
std::vector<Heading> numbered_names(const Setting& key, char letter, std::size_t count);

/// Reads component names, which must not clash with `names`.
std::vector<Heading> read_names(const Setting& key, const Scope& names);

Scope with_names(Scope names, const std::vector<Heading>& components, const Reals& variables);

/// Marks the components that `key` lists as angles, by giving them the unit rad.
std::vector<Heading> with_angles(const Setting& key, std::vector<Heading> components);

/// The flags for `NoisyFunction::wraps`.
std::vector<bool> angles_among(const std::vector<Heading>& components);

/// `keys` is the table of a motion or a sensor.
bool is_built_in(const Setting& keys);

/// Says that the noise comes from this key, `std` or a covariance, for `NoisyFunction::refuse_noise`.
void set_noise_source(const Setting& key, NoisyFunction& function);

/// Throws if there are too many components for a graph.
void require_graph_size(const Setting& key, std::size_t components);

/// Sets the noise from the key `matrix`, or from `std`.
void read_noise(const Setting& keys, const char* matrix, const Scope& names, NoisyFunction& function);

}  // namespace orrery::estimation
