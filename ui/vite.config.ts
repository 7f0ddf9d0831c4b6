import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  logLevel: "warn",
  build: {
    // The window's content security policy allows fonts as files, not as data: addresses.
    assetsInlineLimit: 0,
    // Scripts are read from the binary, never downloaded, so they may be larger than a site's.
    chunkSizeWarningLimit: 1200,
    cssCodeSplit: false,
    reportCompressedSize: false,
    // Dependencies carry "use client" and the like, which mean nothing here.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
