import { Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";

interface ListTableProps {
  label: string;
  headings: string[];
  /** Each row ends in a cell of buttons. */
  hasActions?: boolean;
  children: ReactNode;
}

export function ListTable({ label, headings, hasActions, children }: ListTableProps) {
  return (
    <Table aria-label={label} stickyHeader>
      <Table.Thead>
        <Table.Tr>
          {headings.map((heading) => (
            <Table.Th key={heading}>{heading}</Table.Th>
          ))}
          {hasActions && (
            <Table.Th w={1}>
              <VisuallyHidden>Actions</VisuallyHidden>
            </Table.Th>
          )}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>{children}</Table.Tbody>
    </Table>
  );
}
