#pragma once

#include <memory>

#include "compute/device/stream.hpp"
#include "compute/target.hpp"

namespace orrery {

/// A matrix of float64, by rows. Copies share the entries, so set them before a copy is made or a product reads them.
///
/// A product on a GPU stays there until the host asks for a row, and its factors are uploaded once. A matrix that a GPU
/// has seen must not outlive that stream.
class DenseMatrix {
public:
    /// Rows are padded to a multiple of this many entries, the widest SIMD vector.
    static constexpr std::size_t row_multiple = 8;

    DenseMatrix() = default;

    /// Of zeros.
    DenseMatrix(std::size_t rows, std::size_t columns);

    static DenseMatrix identity(std::size_t size);

    explicit operator bool() const { return storage_ != nullptr; }
    [[nodiscard]] std::size_t rows() const { return rows_; }
    [[nodiscard]] std::size_t columns() const { return columns_; }
    [[nodiscard]] std::size_t stride() const { return round_up(columns_, row_multiple); }
    [[nodiscard]] std::size_t bytes() const { return rows_ * stride() * sizeof(double); }

    /// A row, on the host.
    double* operator[](std::size_t row) const {
        if (storage_->host.empty()) fetch();
        return storage_->host.data() + row * stride();
    }

    [[nodiscard]] DenseMatrix transposed() const;

    /// Frees the copy on a GPU.
    void move_to_host() const;

private:
    friend class DenseProducts;

    struct Storage {
        std::vector<double> host;
        Stream* stream = nullptr;
        Buffer device;
    };

    void fetch() const;
    [[nodiscard]] const Buffer& on(Stream& stream) const;

    std::size_t rows_ = 0, columns_ = 0;
    std::shared_ptr<Storage> storage_;
};

/// How `DenseProducts` combines its factors.
struct ProductForm {
    bool transposes_a = false;
    bool is_symmetric = false;  ///< The result is known to be so. Half of it is computed, and mirrored.
    bool subtracts = false;
    DenseMatrix addend;  ///< May be absent.
};

/// Blocked matrix products on the CPU's threads, or tiled ones on a GPU that has float64. Nothing is compiled for a
/// size.
class DenseProducts {
public:
    explicit DenseProducts(const Target& target);

    /// addend ± A B
    DenseMatrix operator()(const DenseMatrix& a, const DenseMatrix& b, const ProductForm& form = {}) const;

private:
    [[nodiscard]] DenseMatrix on_device(const DenseMatrix& a, const DenseMatrix& b, const ProductForm& form) const;

    Stream* stream_;
    std::shared_ptr<const Kernel> kernel_;
};

}  // namespace orrery
