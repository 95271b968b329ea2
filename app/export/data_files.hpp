#pragma once

#include "app/export/export_request.hpp"
#include "app/views/table.hpp"

/// Data export. Each file is written atomically. All functions throw InputError, and system_error on an I/O failure.
namespace orrery {

/// The output's extension selects the format.
void export_data(const ExportRequest& request);

void write_csv(const ExportRequest& request);
void write_npy(const ExportRequest& request);

/// Writes an image for ParaView; for `.pvd`, one image per frame and an index of them.
void write_vtk(const ExportRequest& request);

/// Quotes and escapes text as one CSV cell that no spreadsheet evaluates as a formula.
std::string csv_text(const std::string& text);

/// Appends a label as such a cell, a date in ISO 8601, or a number at full precision.
void append_csv_cell(std::string& text, const Table::Column& column, double cell);

}  // namespace orrery
