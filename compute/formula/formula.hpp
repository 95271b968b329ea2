#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compute/formula/complex.hpp"

namespace orrery {

/// A value of the formula language. One that is not typed complex stays real: its `sqrt` and `log` are NaN below 0.
struct Typed {
    Complex value;
    bool complex = false;

    Typed(Real real = 0) : value(std::move(real)) {}
    Typed(Complex number, bool typed_complex = true) : value(std::move(number)), complex(typed_complex) {}
};

using Scope = std::map<std::string, Typed, std::less<>>;

/// A user's formula, parsed once. Errors are InputErrors that give the column.
class Formula {
public:
    struct Syntax {
        enum class Kind : std::uint8_t { number, name, call };

        Kind kind = Kind::number;
        double number = 0;
        std::string name;  ///< Of a variable, function or operator.
        std::size_t column = 0;
        std::vector<Syntax> arguments;
    };

    Formula(double number = 0);
    explicit Formula(Syntax syntax);

    /// It may also call `more_functions`, with any arguments. The caller then works on its `syntax`, and cannot lower
    /// it.
    explicit Formula(std::string_view text, std::span<const std::string> more_functions = {});

    [[nodiscard]] const Syntax& syntax() const { return *root_; }

    /// The formula as a graph. Every name in it must be in `scope`.
    [[nodiscard]] Typed lower(const Scope& scope) const;

    /// The names that it uses, less `pi`, `i` and functions.
    [[nodiscard]] std::vector<std::string> names() const;

private:
    std::shared_ptr<const Syntax> root_;
};

/// `pi`, `i` and the functions.
const std::vector<std::string>& reserved_names();

bool is_identifier(std::string_view text);

}  // namespace orrery
