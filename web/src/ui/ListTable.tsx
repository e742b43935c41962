import { Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";

interface ListTableProps {
  label: string;
  columns: string[];
  /** Unless it is false, one more column follows, for each row's buttons. */
  hasActions?: boolean;
  /** Table.Tr elements. */
  children: ReactNode;
}

export function ListTable({ label, columns, hasActions = true, children }: ListTableProps) {
  return (
    <Table aria-label={label} highlightOnHover>
      <Table.Thead>
        <Table.Tr>
          {columns.map((column) => (
            <Table.Th key={column}>{column}</Table.Th>
          ))}
          {hasActions && (
            <Table.Th w={60}>
              <VisuallyHidden>Actions</VisuallyHidden>
            </Table.Th>
          )}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>{children}</Table.Tbody>
    </Table>
  );
}
