import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    emptyOutDir: true,
    // The content policy allows no data: addresses.
    assetsInlineLimit: 0,
    // The first to know light-dark(), whose stand-in for older ones does not follow the theme.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    reportCompressedSize: false,
    // The largest chunk is the layout engine, which loads on first use.
    chunkSizeWarningLimit: 2000,
  },
});
