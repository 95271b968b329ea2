#pragma once

#include <filesystem>
#include <string>

namespace orrery {

/// A library opened at run time. It is never closed: drivers keep threads and exit handlers of their own.
class SharedLibrary {
public:
    SharedLibrary() = default;
    explicit SharedLibrary(const std::string& name_or_path);

    explicit operator bool() const { return handle_ != nullptr; }
    [[nodiscard]] const std::string& error() const { return error_; }

    /// Null if the library has no such symbol.
    template <class Function>
    [[nodiscard]] Function* find(const char* symbol) const {
        return reinterpret_cast<Function*>(address_of(symbol));
    }

private:
    [[nodiscard]] void* address_of(const char* symbol) const;

    void* handle_ = nullptr;
    std::string error_;
};

/// The folder from which liborrery was loaded.
std::filesystem::path library_folder();

}  // namespace orrery
