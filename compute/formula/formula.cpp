#include "compute/formula/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numbers>
#include <set>

#include "compute/base/error.hpp"
#include "compute/base/text.hpp"
#include "compute/formula/constant_factors.hpp"
#include "compute/formula/functions.hpp"

namespace orrery {

namespace {

using Syntax = Formula::Syntax;

constexpr std::size_t longest_formula = 100'000;
constexpr int deepest_nesting = 200;

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

Syntax call(std::string_view name, std::size_t column, Syntax first) {
    Syntax node{.kind = Syntax::Kind::call, .name = std::string(name), .column = column};
    node.arguments.push_back(std::move(first));
    return node;
}

Syntax call(std::string_view name, std::size_t column, Syntax first, Syntax second) {
    Syntax node = call(name, column, std::move(first));
    node.arguments.push_back(std::move(second));
    return node;
}

class Parser {
public:
    Parser(std::string_view text, std::span<const std::string> more_functions)
        : text_(text), more_functions_(more_functions) {}

    Syntax whole() {
        if (text_.size() > longest_formula) {
            throw InputError("the formula is longer than 100 kB", "Give large maps as data files.");
        }
        Syntax root = comparison();
        if (peek() == ')') fail("`)` closes nothing", "Remove it, or add a `(`.");
        if (peek() != '\0' || at_ < text_.size()) fail_without_operator();
        return root;
    }

private:
    struct Link {
        std::string_view symbol;
        std::size_t column;
        Syntax operand;
    };

    [[noreturn]] void fail(const std::string& cause, const std::string& hint) const {
        throw InputError(fmt::format("{} at column {} of \"{}\"", cause, at_ + 1, abridged(text_)), hint);
    }

    [[noreturn]] void fail_without_operator() {
        const char next = peek();
        if (next == ',') fail("unexpected `,`", "Write decimals with a point: 1.5.");
        if (is_letter(next) || is_digit(next) || next == '(')
            fail("an operator is missing", "Write products with `*`.");
        fail_at_character();
    }

    [[noreturn]] void fail_at_character() const {
        std::size_t end = at_ + 1;
        while (end < text_.size() && (static_cast<unsigned char>(text_[end]) & 0xC0U) == 0x80U) ++end;
        fail(fmt::format("unexpected `{}`", text_.substr(at_, end - at_)),
             "Formulas have numbers, ASCII names, + - * / ^ ( ) and < <= > >= == !=.");
    }

    char peek() {
        at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
        return at_ < text_.size() ? text_[at_] : '\0';
    }

    /// The first of `symbols` that comes next, now passed; else nothing.
    std::string_view take(std::initializer_list<std::string_view> symbols) {
        peek();
        for (const std::string_view symbol : symbols) {
            if (!text_.substr(at_).starts_with(symbol)) continue;
            at_ += symbol.size();
            return symbol == "−" ? "-" : symbol;  // As pasted from a paper.
        }
        return {};
    }

    Syntax comparison() {
        Syntax left = sum();
        const auto symbol = take({"<=", ">=", "==", "!=", "<", ">"});
        if (symbol.empty()) return left;
        const std::size_t column = at_;
        Syntax right = sum();
        if (peek() == '<' || peek() == '>') fail("comparisons do not chain", "Write (a < x)*(x < b).");
        return call(symbol, column, std::move(left), std::move(right));
    }

    Syntax sum() { return chain(&Parser::product, {"+", "-", "−"}); }
    Syntax product() { return chain(&Parser::signed_power, {"*", "/"}); }

    Syntax chain(Syntax (Parser::*operand)(), std::initializer_list<std::string_view> symbols) {
        std::vector<Link> links;
        for (auto symbol = *symbols.begin(); !symbol.empty(); symbol = take(symbols)) {
            const std::size_t column = at_;
            links.push_back({symbol, column, (this->*operand)()});
        }
        return join(links);
    }

    /// Left to right; a very long chain by halves, so that the depth of a tree stays bounded.
    static Syntax join(std::span<Link> links) {
        const bool is_sum = links[0].symbol == "+" || links[0].symbol == "-";
        if (links.size() > 32) {
            const std::size_t half = links.size() / 2;
            return call(is_sum ? "+" : "*", links[half].column, join(links.first(half)), join(links.subspan(half)));
        }
        Syntax result = std::move(links[0].operand);
        if (links[0].symbol == "-" || links[0].symbol == "/") {
            result = call(links[0].symbol, links[0].column, {.number = is_sum ? 0.0 : 1.0}, std::move(result));
        }
        for (Link& link : links.subspan(1)) {
            result = call(link.symbol, link.column, std::move(result), std::move(link.operand));
        }
        return result;
    }

    Syntax signed_power() {
        if (++depth_ > deepest_nesting) fail("the formula is nested over 200 levels deep", "Simplify it.");
        const auto sign = take({"-", "−", "+"});
        const std::size_t column = at_;
        Syntax result = sign.empty() ? atom() : signed_power();
        if (sign == "-") result = call("-x", column, std::move(result));
        if (sign.empty() && !take({"^", "**"}).empty()) result = call("^", column, std::move(result), signed_power());
        --depth_;
        return result;
    }

    Syntax atom() {
        const char next = peek();
        if (is_digit(next) || next == '.') return number();
        if (is_letter(next)) return name_or_call();
        if (take({"("}).empty()) {
            if (at_ < text_.size() && std::string_view("),*/^<>").find(next) == std::string_view::npos)
                fail_at_character();
            fail("a value is missing", "Give a number, a name or a bracket there.");
        }
        Syntax inner = comparison();
        close_bracket();
        return inner;
    }

    void close_bracket() {
        if (!take({")"}).empty()) return;
        if (at_ < text_.size()) fail_without_operator();
        fail("`)` is missing", "Close the bracket.");
    }

    Syntax number() {
        Syntax node;
        const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), node.number);
        if (error != std::errc()) fail("not a number that float64 can hold", "Write it like 1.5e-3.");
        at_ = static_cast<std::size_t>(end - text_.data());
        return node;
    }

    Syntax name_or_call() {
        const std::size_t start = at_;
        while (at_ < text_.size() && (is_letter(text_[at_]) || is_digit(text_[at_]))) ++at_;
        Syntax node{
            .kind = Syntax::Kind::name, .name = std::string(text_.substr(start, at_ - start)), .column = start + 1};
        const auto function = formula_functions().find(node.name);
        const bool known = function != formula_functions().end();
        if (take({"("}).empty()) {
            if (known)
                fail(fmt::format("`{}` is a function; `(` is missing", node.name), "Write " + node.name + "(…).");
            return node;
        }
        if (!known && std::ranges::count(more_functions_, node.name) == 0) {
            std::vector<std::string> names(more_functions_.begin(), more_functions_.end());
            std::ranges::copy_if(reserved_names(), std::back_inserter(names),
                                 [](const std::string& name) { return formula_functions().contains(name); });
            at_ = start;
            fail(fmt::format("unknown function `{}`", abridged(node.name)),
                 suggestion(node.name, names) +
                     "A product needs `*` before its bracket. The functions are: " + joined(names) + ".");
        }
        node.kind = Syntax::Kind::call;
        node.arguments.push_back(comparison());
        while (!take({","}).empty()) node.arguments.push_back(comparison());
        close_bracket();
        if (known && node.arguments.size() != function->second.arity) {
            at_ = start;
            fail(fmt::format("`{}` is given {} values", node.name, node.arguments.size()),
                 fmt::format("It takes {}.", function->second.arity));
        }
        return node;
    }

    std::string_view text_;
    std::span<const std::string> more_functions_;
    std::size_t at_ = 0;
    int depth_ = 0;
};

Typed value_of_name(const Syntax& node, const Scope& scope) {
    if (node.name == "pi") return Real(std::numbers::pi);
    if (node.name == "i") return Complex(0, 1);
    if (const auto found = scope.find(node.name); found != scope.end()) return found->second;
    std::vector<std::string> known;
    for (const auto& [name, value] : scope) known.push_back(name);
    throw InputError(
        fmt::format("`{}` (column {}) is not known here", abridged(node.name), node.column),
        suggestion(node.name, known) +
            (known.empty() ? "Define it" : "Use one of " + abridged(joined(known), 300) + ", or define it") +
            " in [parameters].");
}

Typed lower_node(const Syntax& node, const Scope& scope) {
    if (node.kind == Syntax::Kind::number) return Real(node.number);
    if (node.kind == Syntax::Kind::name) return value_of_name(node, scope);
    std::vector<Typed> arguments;
    arguments.reserve(node.arguments.size());
    for (const Syntax& argument : node.arguments) arguments.push_back(lower_node(argument, scope));
    const Function& function = formula_functions().at(node.name);
    if (function.real_only && std::ranges::any_of(arguments, [](const Typed& a) { return !a.value.is_real(); })) {
        throw InputError(fmt::format("`{}` (column {}) is given a complex value", node.name, node.column),
                         "Take real(…), imag(…) or abs(…) of it first.");
    }
    return function.apply(arguments);
}

void collect_names(const Syntax& node, std::set<std::string>& names) {
    if (node.kind == Syntax::Kind::name && node.name != "pi" && node.name != "i") names.insert(node.name);
    for (const Syntax& argument : node.arguments) collect_names(argument, names);
}

}  // namespace

Formula::Formula(double number) : root_(std::make_shared<const Syntax>(Syntax{.number = number})) {}

Formula::Formula(std::string_view text, std::span<const std::string> more_functions)
    : Formula(Parser(text, more_functions).whole()) {}

Formula::Formula(Syntax syntax) : root_(std::make_shared<const Syntax>(std::move(syntax))) {}

Typed Formula::lower(const Scope& scope) const {
    Typed typed = lower_node(*root_, scope);
    const std::vector<Real> parts = with_constants_gathered(std::array{typed.value.re, typed.value.im});
    typed.value = {parts[0], parts[1]};
    return typed;
}

std::vector<std::string> Formula::names() const {
    std::set<std::string> names;
    collect_names(*root_, names);
    return {names.begin(), names.end()};
}

const std::vector<std::string>& reserved_names() {
    static const std::vector<std::string> names = [] {
        std::vector<std::string> all{"pi", "i"};
        for (const auto& [name, function] : formula_functions()) {
            if (is_identifier(name)) all.emplace_back(name);
        }
        return all;
    }();
    return names;
}

bool is_identifier(std::string_view text) {
    return !text.empty() && is_letter(text[0]) &&
           std::ranges::all_of(text, [](char c) { return is_letter(c) || is_digit(c); });
}

}  // namespace orrery
