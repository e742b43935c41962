import { Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";

interface ListTableProps {
  label: string;
  /** The headings. One more column, for each row's buttons, follows them. */
  columns: string[];
  /** Table.Tr elements. */
  children: ReactNode;
}

export function ListTable({ label, columns, children }: ListTableProps) {
  return (
    <Table aria-label={label} highlightOnHover>
      <Table.Thead>
        <Table.Tr>
          {columns.map((column) => (
            <Table.Th key={column}>{column}</Table.Th>
          ))}
          <Table.Th w={60}>
            <VisuallyHidden>Actions</VisuallyHidden>
          </Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>{children}</Table.Tbody>
    </Table>
  );
}
