#include "app/results/checkpoint_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "compute/base/text.hpp"
#include "compute/system/file_lock.hpp"
#include "compute/system/files.hpp"

// The file is one line of JSON that lists the parts with their sizes and hashes, followed by the parts.
namespace orrery {
namespace {

std::string_view as_text(const Bytes& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

std::filesystem::path checkpoint_path(const std::filesystem::path& result) {
    return result.string() + ".checkpoint";
}

void write_checkpoint(const std::filesystem::path& result, const std::string& fingerprint, const SavedRun& run) {
    nlohmann::json header{{"fingerprint", fingerprint},
                          {"counts", run.counts},
                          {"notes", run.notes},
                          {"seconds", run.compute_seconds},
                          {"startup_seconds", run.startup_seconds},
                          {"revision", run.revision},
                          {"accepted", run.accepted.entries()}};
    header["state"] = nlohmann::json::array();
    std::vector<std::string_view> pieces{"", "\n"};
    for (const Bytes& bytes : run.solver) {
        header["state"].push_back({{"bytes", bytes.size()}, {"sha256", sha256(as_text(bytes))}});
        pieces.push_back(as_text(bytes));
    }
    const std::string line = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    pieces[0] = line;
    try {
        write_file_atomically(checkpoint_path(result), pieces);
    } catch (const std::system_error& error) {
        throw RunError(fmt::format("{} cannot be written: {}", resolve_lock_path(checkpoint_path(result)).string(),
                                   error.code().message()));
    }
}

std::optional<SavedRun> read_checkpoint(const std::filesystem::path& result, const std::string& fingerprint) {
    try {
        const std::string contents = read_file(checkpoint_path(result));
        std::string_view rest = contents;
        const auto take = [&](std::size_t bytes) {
            const std::string_view piece = rest.substr(0, bytes);
            rest.remove_prefix(piece.size());
            return piece;
        };
        const auto header = nlohmann::json::parse(take(rest.find('\n') + 1));
        if (header.at("fingerprint") != fingerprint) return std::nullopt;
        SavedRun run{{},
                     header.at("counts"),
                     header.at("notes"),
                     header.at("seconds"),
                     header.value("startup_seconds", 0.0),
                     header.value("revision", std::vector<double>()),
                     Accepted(header.value("accepted", Accepted::Entries()))};
        for (const auto& part : header.at("state")) {
            const std::string_view piece = take(part.at("bytes"));
            if (part.at("sha256") != sha256(piece)) return std::nullopt;
            const auto bytes = std::as_bytes(std::span(piece));
            run.solver.emplace_back(bytes.begin(), bytes.end());
        }
        return run;
    } catch (const std::system_error&) {
        return std::nullopt;
    } catch (const nlohmann::json::exception&) {
        return std::nullopt;
    }
}

}  // namespace orrery
